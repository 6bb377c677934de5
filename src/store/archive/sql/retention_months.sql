SELECT month, letters, bytes FROM retention_month_due ORDER BY month;
