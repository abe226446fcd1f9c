"""Running EM: `fit` checks and records, a rule takes the steps, a stop ends them."""
