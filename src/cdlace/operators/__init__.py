"""Linear operators: convolution with a bank of filters, and the high-pass filter R."""
