"""A real-time stream processor for tennis: tracks, forecasts, strokes and camera steering."""
