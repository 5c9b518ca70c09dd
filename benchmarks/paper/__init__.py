"""Redoes the experiments of the GuGo paper: Table 2, Table 3 and Figure 6."""
