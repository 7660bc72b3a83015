"""Which variable to branch on: learned rules for SCIP, and the theory of what they can represent."""
