"""`logwatch report`: failures and their cost, added up from incident logs and run logs."""
