"""The scores that `data=rendered` plays: reading a folder of them, and keeping them in one small file."""
