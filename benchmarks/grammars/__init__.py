"""What grammars and rules cost, against the plain chain and against OpenFst."""
