"""What the general words mean, as closed kernel terms."""
