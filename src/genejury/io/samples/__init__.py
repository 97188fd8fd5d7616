"""What is known of the samples: their sheet, classes, groups and batches."""
