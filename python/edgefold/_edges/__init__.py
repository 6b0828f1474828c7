"""Edge points and their contours."""
