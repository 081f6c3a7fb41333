"""What clustering, outlier detection and the two-sample test are built from."""
