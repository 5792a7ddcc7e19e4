"""The Modelica library: a model for each block, around the one that OpenModelica imports its FMU as."""
