SELECT shout(c.name) AS customer, sum(o.amount) AS total
FROM orders o, customers c, regions r
WHERE o.customer_id = c.id AND r.region = 'Europe'
GROUP BY c.name;
