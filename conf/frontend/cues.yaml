name: cues
