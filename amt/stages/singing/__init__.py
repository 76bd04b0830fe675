"""Following a singer's pitch through the sound, from the notes that are likely to be sung.

A note model misses a voice that slides, and hears one note where the backing has the same pitch.

salience   how strongly each pitch sounds in each frame, with the backing's held notes weakened
contour    the singer's pitch in each frame
notes      the contour as notes
bends      what those notes leave of it
"""
