- id: paddle-migrate
  name: paddle-migrate
  description: Reports paddle.fluid code, and with --write migrates it.
  entry: paddle-migrate fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
