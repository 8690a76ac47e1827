title: 'Tour <img id=planted src=x onerror="window.planted=1">'
summary: '<script id=planted>window.planted=1</script>'
track: more
minutes: 5
level: beginner
setup: |
  kubectl create deployment shop --image=nginx
  kubectl rollout status deployment/shop
