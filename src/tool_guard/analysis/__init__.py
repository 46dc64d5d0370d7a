"""What a call does: joins the shell, program and language stages."""
