"""Taking the GPU's path with no card, and counting what a card would be asked to do."""
