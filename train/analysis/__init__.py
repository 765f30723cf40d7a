"""How an agent works. Each function returns `Findings`: tables, figures and a few lines of text."""
