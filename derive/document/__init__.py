"""The chapters and one language's words become one typed document, which any format can write."""
