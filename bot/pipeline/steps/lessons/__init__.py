"""Jobs about lessons. They have a lane of their own, so no run waits behind them."""
