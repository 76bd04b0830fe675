pitch_shift: 3  # semitones either way
detune_cents: 7.0
gain_db: 10.0
equaliser_db: 3.0
reverb_s: 0.8
reverb_db: 3.0
# The shares of excerpts that get each of these:
bandwidth: 0.15
reverb: 0.6
noise: 0.5
mix: 0.05
