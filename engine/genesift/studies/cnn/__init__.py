"""The heatmap study: principal components, their images, and a CNN on those."""
