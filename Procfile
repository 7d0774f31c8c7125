release: mab migrate
web: mab web --host 0.0.0.0 --port $PORT
worker: mab worker
