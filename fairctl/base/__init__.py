"""What every inputs needs: errors, notes, limits, files, threads, options and versioned documents."""
