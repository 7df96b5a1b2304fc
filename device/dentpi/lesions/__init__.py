"""White spots: detection, consensus, registration and agreement."""
