"""What the station's and the hub's pages share."""
