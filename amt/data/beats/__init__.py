"""What the beats stage learns from: scores with their bar lines, played with simulated timing and then misheard."""
