"""Controllers as torch modules, their genomes, and saved agents."""
