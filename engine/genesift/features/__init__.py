"""From genes to features: labels, memberships, enrichment scores and clusters."""
