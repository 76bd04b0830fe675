pitch_shift: 0
detune_cents: 0.0
gain_db: 0.0
equaliser_db: 0.0
bandwidth: 0.0
reverb: 0.0
noise: 0.0
mix: 0.0
