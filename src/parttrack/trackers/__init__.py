"""The shared contract, and the trackers composed from `vision` and `learning`."""
