"""Code inside commands. Each language is a module with `analyse(text, command, trace)`, imported on demand."""
