"""The offline half of Trisense: sources in; profiles, models and releases out."""
