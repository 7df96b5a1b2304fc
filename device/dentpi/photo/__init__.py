"""The only place that joins teeth, gums and lesions."""
