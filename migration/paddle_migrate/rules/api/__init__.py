"""What the recorded names and signatures show to have changed since a 2.x release."""
