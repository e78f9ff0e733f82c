repo:
  namespace: cnnbench
  api: v2.0
