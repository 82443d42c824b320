"""The papers' studies on arrays: DEGnet and the heatmap CNN."""
