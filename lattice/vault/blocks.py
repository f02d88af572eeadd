from lattice.system.blocks import arriving as arriving
