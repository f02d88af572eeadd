"""The models of the vector channel, behind one interface. Only prose gets vectors."""
