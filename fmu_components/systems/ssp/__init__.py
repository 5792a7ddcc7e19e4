"""System Structure and Parameterization archives."""
