"""Read, normalise, smooth and classify reflectance spectra."""
