epochs: [[10, 0.1], [100, 0.05], [120, 0.01], [150, 0.001]]  # from this epoch, the rate times this
