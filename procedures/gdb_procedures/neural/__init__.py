"""Networks, their training and their shipped weights. Nothing else imports torch."""
