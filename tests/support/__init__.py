"""What tests share: real servers on loopback, clients for them, and a bot to run."""
