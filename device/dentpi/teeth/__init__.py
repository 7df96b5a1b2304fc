"""Read a photo, find and number its teeth, and judge its quality."""
