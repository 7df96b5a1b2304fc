"""An overlay is described once, as layers of shapes; `png`, `svg` and `pdf` only draw it."""
