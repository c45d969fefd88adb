"""Small training programs that mix the habits of fluid's users, run before and after `fix`."""
