"""What the pool's runs need beyond the loop: adaptive order, and a judge."""
