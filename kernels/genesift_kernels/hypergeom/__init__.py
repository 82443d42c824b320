"""hypergeom"""
