apiVersion: shop.example/v1
kind: Coupon
metadata:
  name: spring
spec:
  percent: 10
