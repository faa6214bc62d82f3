// graphql-js reads this as it loads. Without it, every type test of every field also looks for a second copy of itself.
process.env.NODE_ENV ??= 'production';
